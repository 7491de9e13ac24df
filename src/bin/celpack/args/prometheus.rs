//! `--prometheus`.

use celpack::Error;
use celpack::cluster::prometheus::{Prometheus, PrometheusBuilder};
use celpack::config::Config;

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
pub(crate) struct PrometheusArgs {
    /// The Prometheus that answers `promql` queries, in place of the config's
    #[arg(long, value_name = "URL")]
    prometheus: Option<String>,
}

impl PrometheusArgs {
    /// The server that the flag or the config names, if either does.
    pub(crate) fn connect(&self, config: &Config) -> Result<Option<Prometheus>, Error> {
        let configured = config.prometheus().map(PrometheusBuilder::from);
        let builder = match (configured, &self.prometheus) {
            (Some(configured), Some(url)) => Some(configured.with_url(url)),
            (None, Some(url)) => Some(Prometheus::builder(url)),
            (configured, None) => configured,
        };
        builder.map(PrometheusBuilder::build).transpose()
    }
}
