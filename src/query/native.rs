//! A variable whose value Rust code computes.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::Frame;
use crate::Error;
use crate::cel::{Outcome, Value};
use crate::object::{Fields, Projection};

type Function = dyn Fn(&Json, Option<&Json>, SystemTime) -> Result<Json, Error> + Send + Sync;

/// A function of the object, the item and the time.
#[derive(Clone)]
pub(crate) struct Native {
    pub(super) fields: Fields,
    function: Arc<Function>,
}

impl Native {
    pub(crate) fn new(
        fields: Fields,
        function: impl Fn(&Json, Option<&Json>, SystemTime) -> Result<Json, Error>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let function = Arc::new(function);
        Self { fields, function }
    }

    pub(super) fn call<'a>(&self, frame: &Frame<'a>, item: Option<Value<'a>>) -> Outcome<'a> {
        let cx = &frame.cx;
        let item = item.map(|item| cx.to_json(item)).transpose()?;
        let result = self
            .declared_fields(&cx.to_json(frame.object)?)
            .and_then(|object| (self.function)(&object, item.as_ref(), frame.world.read_clock()))
            .map_err(|error| cx.fail(format_args!("{}", error.message())))?;
        copy(frame, &result, 0)
    }

    /// Hides what only other rules read, so that an undeclared field is absent in every catalog.
    fn declared_fields(&self, object: &Json) -> Result<Json, Error> {
        let identity = super::ObjectRef::from_json(object);
        let kind = (
            crate::schema::split(identity.api_version()).0,
            identity.kind(),
            &self.fields,
        );
        let projection = Projection::new([kind], &Fields::default());
        Ok(projection.object_from_value(object)?.to_json())
    }
}

/// Copies JSON into the evaluation's arena.
fn copy<'a>(frame: &Frame<'a>, json: &Json, depth: usize) -> Outcome<'a> {
    let cx = &frame.cx;
    let text = |text: &str| cx.concat(&[text]).map(Value::String);
    let inner = |json| copy(frame, json, cx.deeper(depth)?);
    match json {
        Json::Null => Ok(Value::Null),
        Json::Bool(bool) => Ok(Value::Bool(*bool)),
        Json::Number(number) => {
            let double = || Value::Double(number.as_f64().unwrap_or(f64::NAN));
            Ok(number.as_i64().map_or_else(double, Value::Int))
        }
        Json::String(string) => text(string),
        Json::Array(elements) => {
            cx.list(elements.iter().map(inner).collect::<Result<Vec<_>, _>>()?)
        }
        Json::Object(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| Ok((text(key)?, inner(value)?)));
            cx.map(entries.collect::<Result<Vec<_>, _>>()?)
        }
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Native").finish_non_exhaustive()
    }
}
