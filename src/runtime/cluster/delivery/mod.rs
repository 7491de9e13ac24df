//! Gets the files of listed images into a pod, without anyone building a custom image.
//!
//! Embed a list of [`Extension`]s in a custom resource, and let a [`Delivery`] edit the pod
//! template. `docs/delivery.md` compares the three [`Mode`]s.
//!
//! ```
//! use celpack::cluster::delivery::{Delivery, Extension, Mode};
//! use k8s_openapi::api::core::v1::PodTemplateSpec;
//! use serde_json::{from_value, json};
//!
//! let mut template: PodTemplateSpec = from_value(json!({"spec": {"containers": [{"name": "db"}]}}))?;
//! let image = format!("registry.example/packs/memory@sha256:{}", "0".repeat(64));
//! let listed = [Extension::new("memory", image)];
//!
//! let delivery = Delivery::new("packs", "/packs", Mode::ImageVolume);
//! delivery.apply(&listed, &mut template)?;
//! assert_eq!(delivery.packs(&listed)?, [json!({"name": "memory", "volume": "/packs/memory"})]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod extension;
mod mode;
mod probe;
mod template;

pub use extension::Extension;
pub use mode::{Mode, Puller};
pub use template::Delivery;
