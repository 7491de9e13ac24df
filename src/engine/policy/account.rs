//! The service account that roles and policies are made for.

use std::fmt;
use std::str::FromStr;

use serde_json::{Value, json};

use super::short_hash;
use crate::Error;
use crate::base::text::is_dns_label;

/// A service account. It parses from, and prints as, `NAMESPACE:NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceAccount {
    namespace: String,
    name: String,
}

impl ServiceAccount {
    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Its name within that.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The user that the API server knows it as, which is the one to impersonate.
    pub fn username(&self) -> String {
        format!("system:serviceaccount:{self}")
    }

    pub(super) fn subject(&self) -> Value {
        json!({"kind": "ServiceAccount", "namespace": self.namespace, "name": self.name})
    }

    /// Stands for the account in names and labels, which are too short to hold every account.
    pub(super) fn id(&self) -> String {
        short_hash(&self.to_string())
    }

    /// The metadata of an object made for this account. The label lets `kubectl --prune` find it.
    pub(super) fn metadata(&self, name: &str) -> Value {
        json!({
            "name": name,
            "labels": {"app.kubernetes.io/managed-by": "celpack", "celpack.dev/account": self.id()},
            "annotations": {"celpack.dev/service-account": self.to_string()},
        })
    }
}

impl FromStr for ServiceAccount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_valid = |(namespace, name): &(&str, &str)| {
            is_dns_label(namespace) && name.len() <= 253 && name.split('.').all(is_dns_label)
        };
        let (namespace, name) = text.split_once(':').filter(is_valid).ok_or_else(|| {
            Error::invalid(format!("`{text}` is not a service account"))
                .with_hint("write NAMESPACE:NAME, as in `ops:celpack`")
        })?;
        Ok(Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl fmt::Display for ServiceAccount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.namespace, self.name)
    }
}
