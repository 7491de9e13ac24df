//! Detections and diagnoses written in Rust, for what CEL cannot say.
//!
//! A module is turned into a pack whose documents call its functions, so that its results take
//! exactly the path that a pack's do.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value, json};

use crate::Error;
use crate::engine::report::Severity;
use crate::engine::scope::Native;
use crate::language::object::Fields;
use crate::supply::files::{Files, MANIFEST};

/// Rules that are compiled into the operator. [`Pack::from_module`] makes a pack of them.
///
/// ```
/// use celpack::catalog::{Catalog, Pack};
/// use celpack::report::Severity;
/// use celpack::rule::{Module, NativeDetection, Observation};
///
/// let even = NativeDetection::new(
///     "even-quorum",
///     Severity::Warning,
///     "EvenQuorum",
///     "An even number of members tolerates no more failures than one fewer.",
///     &["spec.replicas"],
///     |object, _now| {
///         let even = object["spec"]["replicas"].as_i64().filter(|n| n % 2 == 0);
///         Ok(Vec::from_iter(even.map(|n| Observation::default().with_evidence("replicas", n))))
///     },
/// );
/// let module = Module::new("quorum", "1.0.0").with_detection(even.on("apps/v1", "StatefulSet"));
/// let catalog = Catalog::builder().pack(Pack::from_module(module)?).build()?;
///
/// let json = br#"{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": {"replicas": 4}}"#;
/// let object = catalog.projection().object_from_slice(json)?;
/// let report = catalog.detect(&object, std::time::SystemTime::now());
/// assert_eq!(report.findings()[0].rule(), "quorum/even-quorum");
/// # Ok::<(), celpack::Error>(())
/// ```
///
/// [`Pack::from_module`]: crate::engine::catalog::Pack::from_module
#[derive(Clone, Debug)]
pub struct Module {
    name: String,
    version: String,
    documents: Vec<Map<String, Value>>,
    pub(crate) natives: BTreeMap<String, Native>,
}

impl Module {
    /// An empty module, named and versioned like a pack.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            documents: Vec::new(),
            natives: BTreeMap::new(),
        }
    }

    /// Adds a detection.
    #[must_use]
    pub fn with_detection(self, mut detection: NativeDetection) -> Self {
        detection.rule.set("resource", detection.resources);
        self.with(detection.rule)
    }

    /// Adds a diagnosis.
    #[must_use]
    pub fn with_diagnosis(self, mut diagnosis: NativeDiagnosis) -> Self {
        diagnosis.rule.set("explains", diagnosis.explains);
        self.with(diagnosis.rule)
    }

    fn with(mut self, mut rule: NativeRule) -> Self {
        rule.set("name", rule.name.clone());
        self.documents.push(rule.document);
        self.natives.insert(rule.name, rule.native);
        self
    }

    pub(crate) fn files(&self) -> Result<Files, Error> {
        let manifest = json!({
            "apiVersion": "celpack.dev/v1",
            "kind": "Pack",
            "name": self.name,
            "version": self.version,
            "description": "Rules that are compiled into the program.",
        });
        let documents = self
            .documents
            .iter()
            .map(|it| Ok(format!("---\n{}", crate::base::yaml::to_string(it)?)));
        let rules = documents.collect::<Result<String, Error>>()?;
        let files = [
            (MANIFEST, crate::base::yaml::to_string(&manifest)?),
            ("rules.yaml", rules),
        ];
        Files::new(&format!("module {}", self.name), files)
    }
}

/// A detection that is written in Rust.
#[derive(Clone, Debug)]
pub struct NativeDetection {
    rule: NativeRule,
    resources: Vec<Value>,
}

impl NativeDetection {
    /// A detection that gives one finding for each observation that `detect` returns.
    ///
    /// `reads` are dotted paths, in which `*` is any element or entry. The object that `detect`
    /// gets holds those and its identity, masked as for any rule. An error is reported as the
    /// rule's. `detect` should be pure, and must not block.
    pub fn new(
        name: &str,
        severity: Severity,
        reason: &str,
        summary: &str,
        reads: &[&str],
        detect: impl Fn(&Value, SystemTime) -> Result<Vec<Observation>, Error> + Send + Sync + 'static,
    ) -> Self {
        let document = json!({
            "kind": "Detection",
            "forEach": "observed",
            "key": "item.?key",
            "when": "true",
            "severity": severity,
            "reason": reason,
            "summary": summary,
            "evidence": {"all": "item.evidence"},
        });
        let native = Native::new(fields(reads), move |object, _, now| {
            Ok(detect(object, now)?
                .into_iter()
                .map(Observation::into_json)
                .collect())
        });
        Self {
            rule: NativeRule::new(name, document, native),
            resources: Vec::new(),
        }
    }

    /// Adds a kind to look at. A detection needs at least one.
    #[must_use]
    pub fn on(mut self, api_version: &str, kind: &str) -> Self {
        self.resources
            .push(json!({"apiVersion": api_version, "kind": kind}));
        self
    }

    /// Keeps a finding pending until a watcher has seen it for this long.
    #[must_use]
    pub fn with_delay(mut self, duration: Duration) -> Self {
        self.rule.set("for", format!("{}s", duration.as_secs()));
        self
    }

    /// Says what a person should do.
    #[must_use]
    pub fn with_advice(mut self, advice: &str) -> Self {
        self.rule.set("advice", advice);
        self
    }
}

/// A diagnosis that is written in Rust.
#[derive(Clone, Debug)]
pub struct NativeDiagnosis {
    rule: NativeRule,
    explains: Vec<String>,
}

impl NativeDiagnosis {
    /// A diagnosis that holds where `diagnose` returns an observation.
    ///
    /// `diagnose` gets the object as a [`NativeDetection`] does, and the finding's item if its
    /// detection has `forEach`. List the item's fields under `reads` too.
    pub fn new(
        name: &str,
        cause: &str,
        summary: &str,
        reads: &[&str],
        diagnose: impl Fn(&Value, Option<&Value>, SystemTime) -> Result<Option<Observation>, Error>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let document = json!({
            "kind": "Diagnosis",
            "when": "observed != null",
            "cause": cause,
            "summary": summary,
            "evidence": {"all": "observed.evidence"},
        });
        let native = Native::new(fields(reads), move |object, item, now| {
            Ok(diagnose(object, item, now)?
                .map(Observation::into_json)
                .into())
        });
        Self {
            rule: NativeRule::new(name, document, native),
            explains: Vec::new(),
        }
    }

    /// Adds a detection to explain, as `name` or `pack/name`. A diagnosis needs at least one.
    #[must_use]
    pub fn explains(mut self, detection: &str) -> Self {
        self.explains.push(detection.to_owned());
        self
    }

    /// Says what a person should do.
    #[must_use]
    pub fn with_advice(mut self, advice: &str) -> Self {
        self.rule.set("advice", advice);
        self
    }
}

/// What a rule in Rust saw. It is redacted and cut to size like a pack's evidence.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    key: Option<String>,
    evidence: Map<String, Value>,
}

impl Observation {
    /// Tells one of an object's findings from the others.
    #[must_use]
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Adds a value to show.
    #[must_use]
    pub fn with_evidence(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.evidence.insert(name.into(), value.into());
        self
    }

    fn into_json(self) -> Value {
        let key = self.key.map(|key| ("key", Value::from(key)));
        key.into_iter()
            .chain([("evidence", self.evidence.into())])
            .collect()
    }
}

#[derive(Clone, Debug)]
struct NativeRule {
    name: String,
    document: Map<String, Value>,
    native: Native,
}

impl NativeRule {
    fn new(name: &str, document: Value, native: Native) -> Self {
        let document = document.as_object().cloned().unwrap_or_default();
        Self {
            name: name.to_owned(),
            document,
            native,
        }
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.document.insert(key.to_owned(), value.into());
    }
}

fn fields(paths: &[&str]) -> Fields {
    let mut fields = Fields::default();
    paths
        .iter()
        .for_each(|path| fields.add(&path.split('.').collect::<Vec<_>>()));
    fields
}
