//! Asks the API server whether it takes image volumes.

use http::Method;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use kube::api::ObjectMeta;
use serde_json::json;

use super::mode::{Mode, Puller, mount};
use super::template::{Delivery, image_volume};
use crate::base::retry::{DEFAULT_TIMEOUT, quote};
use crate::runtime::cluster::http::{Call, JSON, Reply, namespace_path, parse};
use crate::{Error, ErrorKind};

impl Mode {
    /// [`Mode::ImageVolume`] if a pod in `namespace` can have one, and otherwise [`Mode::Pull`].
    ///
    /// A version says too little: a server with the feature off drops the field, and admission can
    /// forbid it. So this creates a pod as a dry run, which needs the right to create pods there.
    /// No server knows whether the nodes' container runtime can mount an image.
    ///
    /// # Errors
    ///
    /// If the server cannot be reached, or refuses the pod with and without the image volume.
    pub async fn choose(
        client: &kube::Client,
        namespace: &str,
        fallback: Puller,
    ) -> Result<Self, Error> {
        match takes_image_volumes(client, namespace, &fallback.image).await {
            Ok(true) => Ok(Self::ImageVolume),
            Ok(false) => Ok(Self::Pull(fallback)),
            Err(error) => Err(error.context("cannot try an image volume")),
        }
    }
}

async fn takes_image_volumes(
    client: &kube::Client,
    namespace: &str,
    image: &str,
) -> Result<bool, Error> {
    let path = format!("{}/pods?dryRun=All", namespace_path(namespace)?);
    let mut pod = probe(image);
    match create(client, &path, &pod).await {
        Ok(created) => {
            let volumes = created.spec.and_then(|spec| spec.volumes);
            return Ok(volumes
                .iter()
                .flatten()
                .any(|volume| volume.image.is_some()));
        }
        Err(error) if error.kind() == ErrorKind::Retry => return Err(error),
        Err(refusal) => tracing::debug!(%refusal, "a pod with an image volume is refused"),
    }
    // The refusal is about the image volume only if the pod is welcome without it.
    for volume in pod.spec.iter_mut().flat_map(|it| &mut it.volumes).flatten() {
        (volume.image, volume.empty_dir) = (None, Some(Default::default()));
    }
    create(client, &path, &pod).await.map(|_| false)
}

/// A restricted pod that runs `image`, and mounts it too. Nothing is ever pulled for it.
///
/// It names no user, since OpenShift refuses any but the one that it assigns.
fn probe(image: &str) -> Pod {
    let container = Container {
        name: "probe".into(),
        image: Some(image.into()),
        volume_mounts: Some(vec![mount("probe", "/probe", true)]),
        ..Container::default()
    };
    let delivery = Delivery::new("probe", "/probe", Mode::ImageVolume).with_assigned_user();
    Pod {
        metadata: ObjectMeta {
            generate_name: Some("celpack-probe-".into()),
            ..ObjectMeta::default()
        },
        spec: Some(PodSpec {
            containers: vec![delivery.confine(container, &PodSpec::default())],
            volumes: Some(vec![image_volume("probe".into(), image)]),
            ..PodSpec::default()
        }),
        status: None,
    }
}

/// Only a server that decided against the pod gives an error that is not [`ErrorKind::Retry`].
async fn create(client: &kube::Client, path: &str, pod: &Pod) -> Result<Pod, Error> {
    let (pod, failed) = (json!(pod), |error: Error| Error::retry(error.message()));
    let call = Call::write(Method::POST, path, JSON, &pod);
    match call.once(client, DEFAULT_TIMEOUT).await.map_err(failed)? {
        Reply::Refused(status, why) if matches!(status.as_u16(), 400 | 403 | 404 | 422) => {
            Err(Error::invalid(quote(&why)).context(status))
        }
        reply => parse(&reply.body().map_err(failed)?),
    }
}
