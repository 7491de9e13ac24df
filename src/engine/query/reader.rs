//! The one door through which rules see anything beyond their object.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::Resource;
use super::promql::Promql;
use crate::Error;
use crate::language::object::{Object, Projection};

/// Answers the queries of rules.
///
/// The catalog gathers what its rules need across all objects, and asks for each thing once in a
/// pass. `get`, `list`, `owner` and `events` queries all come down to [`objects`](Self::objects).
/// A method that is not implemented answers [`Answer::Unavailable`].
///
/// A pair of readers is a reader that asks the second for what the first does not have. So are
/// `Option<R>`, `&R`, and `()`, which has nothing.
///
/// ```
/// use celpack::query::{Answer, LogsRequest, Reader};
///
/// /// Logs that were saved as `NAMESPACE/POD.log`.
/// struct Archive(std::path::PathBuf);
///
/// impl Reader for Archive {
///     async fn logs(&self, request: &LogsRequest) -> Answer<String> {
///         let path = self.0.join(format!("{}/{}.log", request.namespace(), request.pod()));
///         match std::fs::read_to_string(path) {
///             Ok(text) => Answer::Found(text),
///             Err(error) => Answer::Unavailable(format!("no saved log: {error}")),
///         }
///     }
/// }
/// ```
pub trait Reader: Sync {
    /// All objects of one kind. A kind that the cluster does not serve has none.
    fn objects(
        &self,
        request: &ObjectsRequest,
    ) -> impl Future<Output = Answer<Vec<Object>>> + Send {
        async { Answer::Unavailable(format!("no source of {} objects", request.resource)) }
    }

    /// The end of one container's log. A container that has no log gives empty text.
    ///
    /// A pass asks for all its logs at once, so that one which hangs holds up no other.
    fn logs(&self, request: &LogsRequest) -> impl Future<Output = Answer<String>> + Send {
        let _ = request;
        async { Answer::Unavailable("logs need a live cluster".to_owned()) }
    }

    /// The result of one instant PromQL query.
    fn metrics(
        &self,
        request: &MetricsRequest,
    ) -> impl Future<Output = Answer<Vec<Sample>>> + Send {
        let _ = request;
        async { Answer::Unavailable("no Prometheus is configured".to_owned()) }
    }
}

/// What a [`Reader`] knows.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer<T> {
    /// The whole answer, which may be empty.
    Found(T),
    /// There is no such source, for this reason. Rules that need it are skipped.
    Unavailable(String),
    /// The source refused, timed out or was cut short. Rules that need it are errors.
    Failed(Error),
}

impl<T> Answer<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Found(value) => Answer::Found(convert(value)),
            Self::Unavailable(why) => Answer::Unavailable(why),
            Self::Failed(error) => Answer::Failed(error),
        }
    }

    /// Asks a second source where this one has none. If neither has, the first reason stands.
    async fn or_ask<F: Future<Output = Self>>(self, second: impl FnOnce() -> F) -> Self {
        match self {
            Self::Unavailable(why) => match second().await {
                Self::Unavailable(_) => Self::Unavailable(why),
                answer => answer,
            },
            answer => answer,
        }
    }
}

impl<T> From<Result<T, Error>> for Answer<T> {
    fn from(result: Result<T, Error>) -> Self {
        result.map_or_else(Self::Failed, Self::Found)
    }
}

/// Asks for all objects of one kind, in one namespace or in all.
#[derive(Clone, Debug)]
pub struct ObjectsRequest {
    pub(crate) resource: Resource,
    pub(crate) namespace: Option<String>,
    pub(crate) projection: Projection,
}

impl ObjectsRequest {
    /// The kind, in one version or in any.
    pub fn resource(&self) -> &Resource {
        &self.resource
    }

    /// `None` means every namespace. For a cluster-scoped kind, ignore it.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Builds objects that hold the fields which the rules read.
    pub fn projection(&self) -> &Projection {
        &self.projection
    }
}

/// Asks for the end of one container's log.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LogsRequest {
    pub(crate) namespace: String,
    pub(crate) pod: String,
    pub(crate) container: Option<String>,
    pub(crate) previous: bool,
    pub(crate) tail_lines: u32,
}

impl LogsRequest {
    /// The Pod's namespace. Like the other names, it is a valid DNS name.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The Pod's name.
    pub fn pod(&self) -> &str {
        &self.pod
    }

    /// `None` means the Pod's only container.
    pub fn container(&self) -> Option<&str> {
        self.container.as_deref()
    }

    /// Whether the run before the current one is meant.
    pub fn previous(&self) -> bool {
        self.previous
    }

    /// How many lines, counted from the end.
    pub fn tail_lines(&self) -> u32 {
        self.tail_lines
    }
}

/// Asks for the result of an instant PromQL query.
#[derive(Clone, Debug)]
pub struct MetricsRequest {
    pub(crate) query: Promql,
    pub(crate) time: SystemTime,
}

impl MetricsRequest {
    /// The PromQL, with its holes filled.
    pub fn query(&self) -> &str {
        &self.query.text
    }

    /// The namespaces that the admin has excluded. The reader must keep the query from their series.
    pub fn excluded_namespaces(&self) -> impl Iterator<Item = &str> {
        self.query.excluded.iter().map(String::as_str)
    }

    /// The moment at which to evaluate it.
    pub fn time(&self) -> SystemTime {
        self.time
    }
}

/// One element of an instant vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) value: f64,
}

impl Sample {
    /// A sample with these labels. The value may be NaN or infinite.
    pub fn new(labels: impl IntoIterator<Item = (String, String)>, value: f64) -> Self {
        Self {
            labels: labels.into_iter().collect(),
            value,
        }
    }
}

impl Reader for () {}

impl<R: Reader> Reader for &R {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        R::objects(self, request).await
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        R::logs(self, request).await
    }

    async fn metrics(&self, request: &MetricsRequest) -> Answer<Vec<Sample>> {
        R::metrics(self, request).await
    }
}

impl<R: Reader> Reader for Option<R> {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        match self {
            Some(reader) => reader.objects(request).await,
            None => ().objects(request).await,
        }
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        match self {
            Some(reader) => reader.logs(request).await,
            None => ().logs(request).await,
        }
    }

    async fn metrics(&self, request: &MetricsRequest) -> Answer<Vec<Sample>> {
        match self {
            Some(reader) => reader.metrics(request).await,
            None => ().metrics(request).await,
        }
    }
}

impl<A: Reader, B: Reader> Reader for (A, B) {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        let first = self.0.objects(request).await;
        first.or_ask(|| self.1.objects(request)).await
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        let first = self.0.logs(request).await;
        first.or_ask(|| self.1.logs(request)).await
    }

    async fn metrics(&self, request: &MetricsRequest) -> Answer<Vec<Sample>> {
        let first = self.0.metrics(request).await;
        first.or_ask(|| self.1.metrics(request)).await
    }
}
