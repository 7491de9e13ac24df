//! An action's `when`, and a check's `succeeds` and `fails`.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Cel;
use crate::base::yaml::Spanned;

const MAX_CONDITIONS: usize = 32;

/// One CEL expression, or a list of expressions that each have a message.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Written")]
pub(crate) struct Conditions(Vec<(Cel, Option<Spanned<String>>)>);

/// One CEL expression, or a list of expressions that each have a message.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "Conditions")]
enum Written {
    One(String),
    Many(#[schemars(length(min = 1, max = MAX_CONDITIONS))] Vec<Condition>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Condition {
    /// CEL that gives a bool.
    expression: Cel,
    /// Why the action is refused, or the check waits or fails, if this expression decides so.
    message: Spanned<String>,
}

impl Conditions {
    /// Each expression, with its message.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Cel, Option<&Spanned<String>>)> {
        self.0
            .iter()
            .map(|(text, message)| (text, message.as_ref()))
    }
}

impl<'de> Deserialize<'de> for Conditions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Spanned::<Written>::deserialize(deserializer)?;
        Ok(Self(match &*written {
            Written::One(text) => {
                let text = text.clone();
                vec![(written.map(|_| text), None)]
            }
            Written::Many(list) => {
                let parts = |it: &Condition| (it.expression.clone(), Some(it.message.clone()));
                list.iter().map(parts).collect()
            }
        }))
    }
}

// This stands in for `#[serde(untagged)]`, whose errors name neither key nor place.
impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Written;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("CEL, or a list of maps with `expression` and `message`")
            }

            fn visit_str<E>(self, text: &str) -> Result<Written, E> {
                Ok(Written::One(text.to_owned()))
            }

            fn visit_bool<E>(self, constant: bool) -> Result<Written, E> {
                Ok(Written::One(constant.to_string()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Written, A::Error> {
                let list = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                if !(1..=MAX_CONDITIONS).contains(&list.len()) {
                    let message = format!("this list needs 1 to {MAX_CONDITIONS} conditions");
                    return Err(A::Error::custom(message));
                }
                Ok(Written::Many(list))
            }
        }
        deserializer.deserialize_any(OneOrMany)
    }
}
