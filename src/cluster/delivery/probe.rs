//! Asks the API server whether it takes image volumes.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use kube::api::{Api, ObjectMeta, PostParams};

use super::mode::{Mode, Puller, mount};
use super::template::{Delivery, image_volume};
use crate::{Error, ErrorKind};

const TIMEOUT: Duration = Duration::from_secs(30);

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
        let pods = Api::namespaced(client.clone(), namespace);
        let answer = tokio::time::timeout(TIMEOUT, takes_image_volumes(&pods, &fallback.image));
        let late = |_| Err(Error::retry(format!("no answer within {TIMEOUT:?}")));
        match answer.await.unwrap_or_else(late) {
            Ok(true) => Ok(Self::ImageVolume),
            Ok(false) => Ok(Self::Pull(fallback)),
            Err(error) => Err(error.context("cannot try an image volume")),
        }
    }
}

async fn takes_image_volumes(pods: &Api<Pod>, image: &str) -> Result<bool, Error> {
    let dry_run = PostParams {
        dry_run: true,
        field_manager: None,
    };
    let create = async |pod| pods.create(&dry_run, &pod).await.map_err(explain);

    let mut pod = probe(image);
    match create(pod.clone()).await {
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
    create(pod).await.map(|_| false)
}

/// A restricted pod that runs `image`, and mounts it too. Nothing is ever pulled for it.
fn probe(image: &str) -> Pod {
    let container = Container {
        name: "probe".into(),
        image: Some(image.into()),
        volume_mounts: Some(vec![mount("probe", "/probe", true)]),
        ..Container::default()
    };
    let delivery = Delivery::new("probe", "/probe", Mode::ImageVolume);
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

/// Tells a server that decided against the request from one that merely failed.
fn explain(error: kube::Error) -> Error {
    match error {
        kube::Error::Api(status) if matches!(status.code, 400 | 403 | 404 | 422) => {
            Error::invalid(status.message)
        }
        error => Error::retry(error.to_string()),
    }
}
