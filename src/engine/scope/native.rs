//! A variable whose value Rust code computes.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::Frame;
use crate::Error;
use crate::language::cel::{Evaluation, Map, Value};
use crate::language::object::Fields;

type Function = dyn Fn(&Json, Option<&Json>, SystemTime) -> Result<Json, Error> + Send + Sync;

/// A function of the object, the item and the time.
#[derive(Clone)]
pub(crate) struct Native {
    pub(in crate::engine) fields: Fields,
    function: Arc<Function>,
}

impl Native {
    pub(crate) fn new(
        mut fields: Fields,
        function: impl Fn(&Json, Option<&Json>, SystemTime) -> Result<Json, Error>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        fields.merge(&Fields::identity());
        let function = Arc::new(function);
        Self { fields, function }
    }

    pub(in crate::engine) fn call<'a>(
        &self,
        frame: &Frame<'a>,
        item: Option<Value<'a>>,
    ) -> Evaluation<'a> {
        let cx = &frame.cx;
        let item = item.map(|item| cx.to_json(item)).transpose()?;
        let Value::Map(Map::Stored(object)) = frame.object else {
            return Err(cx.expected("an object", frame.object));
        };
        // What only other rules read is hidden, so an undeclared field is absent in every catalog.
        let result = (object.json_of(&self.fields))
            .and_then(|object| {
                (self.function)(&object, item.as_ref(), frame.surroundings.read_clock())
            })
            .map_err(|error| cx.fail(format_args!("{}", error.message())))?;
        cx.copy_json(&result)
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Native").finish_non_exhaustive()
    }
}
