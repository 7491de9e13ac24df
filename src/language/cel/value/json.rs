//! From values to JSON and back, within the evaluation's budget.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use super::{ListBuilder, Map, Value};
use crate::language::cel::{Context, Evaluation, Halt, library};

/// What serde_json allocates for a map's first entries: one node of a B-tree.
const JSON_MAP_BYTES: usize = 640;
/// The cost of a call to the allocator, and of the later one to free.
const HEAP_COST: u64 = 6;

impl<'a> Context<'a> {
    /// Bytes become base64, an empty optional null, and what else JSON lacks its usual text.
    pub(crate) fn to_json(&self, value: Value<'a>) -> Result<Json, Halt<'a>> {
        self.to_json_within(value, 0)
    }

    /// Borrows the strings of `json`, and copies its lists and maps to the arena. For JSON that
    /// many evaluations see, a [`Constant`](super::Constant) is cheaper.
    pub(crate) fn borrow_json(&self, json: &'a Json) -> Evaluation<'a> {
        self.read_json(json, &Ok, 0)
    }

    /// Copies all of `json` to the arena.
    pub(crate) fn copy_json(&self, json: &Json) -> Evaluation<'a> {
        self.read_json(json, &|text| self.concat(&[text]), 0)
    }

    fn to_json_within(&self, value: Value<'a>, depth: usize) -> Result<Json, Halt<'a>> {
        self.charge(HEAP_COST)?;
        self.reserve(size_of::<Json>())?;
        Ok(match value {
            Value::Null | Value::Optional(None) => Json::Null,
            Value::Bool(bool) => bool.into(),
            Value::Int(int) => int.into(),
            Value::Uint(uint) => uint.into(),
            Value::Double(double) if double.is_finite() => double.into(),
            Value::Optional(Some(inner)) => self.to_json_within(*inner, self.deeper(depth)?)?,
            Value::List(list) => {
                self.reserve(list.len().saturating_mul(size_of::<Json>()))?;
                let mut elements = Vec::with_capacity(list.len());
                for element in list.iter() {
                    elements.push(self.to_json_within(element, self.deeper(depth)?)?);
                }
                Json::Array(elements)
            }
            Value::Map(map) => self.to_json_object(map, self.deeper(depth)?)?,
            _ => Json::String(self.to_json_string(value)?),
        })
    }

    fn to_json_object(&self, map: Map<'a>, depth: usize) -> Result<Json, Halt<'a>> {
        self.reserve(JSON_MAP_BYTES * map.len().div_ceil(5))?;
        let mut object = serde_json::Map::new();
        for (key, value) in map.iter() {
            self.charge(4 * HEAP_COST * key.comparison_cost())?;
            let key = self.to_json_string(key)?;
            if (object.insert(key, self.to_json_within(value, depth)?)).is_some() {
                return Err(self.error("two keys of a map are the same in JSON"));
            }
        }
        Ok(Json::Object(object))
    }

    fn to_json_string(&self, value: Value<'a>) -> Result<String, Halt<'a>> {
        let text = match value {
            Value::String(text) | Value::Type(text) => text,
            Value::Double(f64::INFINITY) => "+Inf",
            Value::Double(f64::NEG_INFINITY) => "-Inf",
            Value::Double(_) => "NaN",
            Value::Bytes(bytes) => {
                self.reserve(bytes.len().div_ceil(3) * 4)?;
                return Ok(STANDARD.encode(bytes));
            }
            _ => library::to_text(self, value)?,
        };
        self.reserve(text.len())?;
        Ok(text.to_owned())
    }

    fn read_json<'j>(
        &self,
        json: &'j Json,
        keep: &dyn Fn(&'j str) -> Result<&'a str, Halt<'a>>,
        depth: usize,
    ) -> Evaluation<'a> {
        let inner = |json| self.read_json(json, keep, self.deeper(depth)?);
        self.charge(1)?;
        Ok(match json {
            Json::Null => Value::Null,
            Json::Bool(bool) => Value::Bool(*bool),
            Json::Number(number) => match number.as_i64() {
                Some(int) => Value::Int(int),
                None => Value::Double(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Value::String(keep(text)?),
            Json::Array(elements) => {
                let mut list = ListBuilder::with_capacity(self, elements.len())?;
                for element in elements {
                    list.push(inner(element)?)?;
                }
                list.finish()?
            }
            Json::Object(entries) => {
                let mut map = ListBuilder::with_capacity(self, entries.len())?;
                for (key, value) in entries {
                    map.push((Value::String(keep(key)?), inner(value)?))?;
                }
                map.into_map()?
            }
        })
    }
}
