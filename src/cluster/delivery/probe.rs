//! Asks the API server whether it takes image volumes.

use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use kube::api::{Api, ObjectMeta, PostParams};

use super::mode::{Mode, Puller, mount};
use super::template::{Delivery, image_volume};
use crate::Error;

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
        let pods = Api::<Pod>::namespaced(client.clone(), namespace);
        let dry_run = PostParams {
            dry_run: true,
            field_manager: None,
        };
        let mut pod = probe(&fallback.image);
        let refusal = match pods.create(&dry_run, &pod).await {
            Ok(created) => {
                let mut volumes = created.spec.into_iter().flat_map(|it| it.volumes).flatten();
                return Ok(match volumes.any(|volume| volume.image.is_some()) {
                    true => Self::ImageVolume,
                    false => Self::Pull(fallback),
                });
            }
            Err(error) if is_refusal(&error) => error,
            Err(error) => return Err(explain(&error)),
        };

        // The refusal is about the image volume only if the pod is welcome without it.
        for volume in pod.spec.iter_mut().flat_map(|it| &mut it.volumes).flatten() {
            (volume.image, volume.empty_dir) = (None, Some(Default::default()));
        }
        pods.create(&dry_run, &pod)
            .await
            .map_err(|error| explain(&error))?;
        tracing::debug!(%refusal, "image volumes are refused");
        Ok(Self::Pull(fallback))
    }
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

/// Whether the server decided against the request, and did not merely fail.
fn is_refusal(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if matches!(status.code, 400 | 403 | 404 | 422))
}

fn explain(error: &kube::Error) -> Error {
    let error = match error {
        kube::Error::Api(status) if is_refusal(error) => Error::invalid(&status.message),
        _ => Error::retry(error.to_string()),
    };
    error.context("cannot try an image volume")
}
