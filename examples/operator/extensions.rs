//! Gets the files of the images that a Cache lists into its pods.

use celpack::cluster::delivery::{Delivery, Mode, Puller};
use kube::Client;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the files get into the pods.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub(crate) enum Method {
    /// The kubelet mounts each image, if the cluster has image volumes. Otherwise as for `Pull`.
    #[default]
    Auto,
    /// Each image is a pack, and is verified under the config in the namespace's ConfigMap `trust`.
    Pull,
    /// Each image copies its own `/extension`.
    Copy,
}

/// What each method comes to in this cluster.
pub(crate) struct Modes {
    auto: Mode,
    puller: Puller,
}

impl Modes {
    /// `own_image` is the operator's, which has `celpack` on its `PATH`.
    pub(crate) fn assuming_image_volumes(own_image: &str) -> Self {
        Self {
            auto: Mode::ImageVolume,
            puller: Puller::new(own_image).with_config_map("trust"),
        }
    }

    /// A server that lacks image volumes drops them without a word, so it has to be asked.
    pub(crate) async fn of(client: &Client, own_image: &str) -> Result<Self, celpack::Error> {
        let Self { puller, .. } = Self::assuming_image_volumes(own_image);
        let auto = Mode::choose(client, client.default_namespace(), puller.clone()).await?;
        Ok(Self { auto, puller })
    }

    pub(crate) fn delivery(&self, method: Method) -> Delivery {
        let mode = match method {
            Method::Auto => self.auto.clone(),
            Method::Pull => Mode::Pull(self.puller.clone()),
            Method::Copy => Mode::copy("/extension"),
        };
        Delivery::new("extensions", "/extensions", mode)
    }
}
