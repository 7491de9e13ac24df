//! Fetches the schemas of the kinds that a cluster serves.

use futures_util::{StreamExt, stream};
use http::StatusCode;
use serde_json::Value;

use super::Cluster;
use super::discovery::CONCURRENCY;
use crate::Error;
use crate::language::schema::Schemas;
use crate::runtime::cluster::http::{Call, Reply, parse, root};

impl Cluster {
    /// Adds the schema of every kind that the cluster serves, custom resources included. Any
    /// account may read these.
    ///
    /// An aggregated API that is broken, or publishes no schemas, is left out.
    ///
    /// # Errors
    ///
    /// [`Retry`](crate::ErrorKind::Retry) if the cluster cannot be reached.
    pub(crate) async fn add_schemas(&self, schemas: &mut Schemas) -> Result<(), Error> {
        let discovery = self.discover().await?;
        let healthy = discovery.versions().filter(|it| it.kinds.is_ok());
        let fetches: Vec<_> = healthy.map(|it| self.openapi(&it.api_version)).collect();
        let mut documents = stream::iter(fetches).buffered(CONCURRENCY);
        while let Some(document) = documents.next().await {
            if let Some(document) = document? {
                schemas.add_openapi(&document);
            }
        }
        Ok(())
    }

    async fn openapi(&self, api_version: &str) -> Result<Option<Value>, Error> {
        let path = format!("/openapi/v3{}", root(api_version));
        let document = self.read(Call::get(&path)).await.and_then(|it| match it {
            Reply::Refused(StatusCode::NOT_FOUND, _) => Ok(None),
            reply => parse(&reply.body()?),
        });
        document.map_err(|it| it.context(format_args!("cannot read the schemas of {api_version}")))
    }
}
