//! Where a query looks, and whether the pack may.

use crate::engine::query::metadata::{metadata, text};
use crate::engine::query::topic::Term;
use crate::engine::query::{Resource, Table};
use crate::engine::scope::{Access, Expr, Frame, Stop};
use crate::language::cel::{Halt, Value};
use crate::language::object::{Key, Object};

/// The cost of looking at one object that an index offers.
pub(super) const CANDIDATE_COST: u64 = 12;

/// The identity of an object that a rule names, as in `of` or `ownedBy`.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) value: Value<'a>,
    pub(super) kind: &'a str,
    pub(super) namespace: Option<&'a str>,
    pub(super) name: &'a str,
    pub(super) uid: Option<&'a str>,
}

impl<'a> Target<'a> {
    /// Evaluates `of`, which defaults to the object. An empty optional gives `None`.
    pub(super) fn of(frame: &Frame<'a>, of: Option<&'a Expr>) -> Result<Option<Self>, Halt<'a>> {
        let Some(value) = of.map_or(Ok(Some(frame.object)), |of| frame.argument(of))? else {
            return Ok(None);
        };
        let kind = text(value, Key::KIND).ok_or_else(|| frame.cx.expected("an object", value))?;
        // Taken for an object with no name, a reference would quietly match nothing.
        if value.at(Key::METADATA).is_none() && value.at(Key::NAME).is_some() {
            let why = "this is a reference, not an object: `get` what it names first";
            return Err(frame.cx.error(why));
        }
        Ok(Some(Self {
            value,
            kind,
            namespace: metadata(value, Key::NAMESPACE),
            name: metadata(value, Key::NAME).unwrap_or_default(),
            uid: metadata(value, Key::UID),
        }))
    }

    /// Refuses a target in a namespace that the pack may not read.
    pub(super) fn permitted(self, frame: &Frame<'a>) -> Result<Self, Halt<'a>> {
        match self.namespace {
            Some(_) => permit(frame, self.namespace).map(|_| self),
            None => Ok(self),
        }
    }
}

/// Whether two uids can be those of one object. A hand-written manifest has none.
pub(super) fn same_uid(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}

pub(super) fn own_namespace<'a>(frame: &Frame<'a>) -> Option<&'a str> {
    metadata(frame.object, Key::NAMESPACE)
}

/// Lets the pack read `namespace`, or all of them, if that is its object's or it has the grant.
/// An excluded namespace skips the rule, since what is there must not look absent.
pub(super) fn permit<'a, 'n>(
    frame: &Frame<'a>,
    namespace: Option<&'n str>,
) -> Result<Option<&'n str>, Halt<'a>> {
    let own = own_namespace(frame);
    if own.is_some() && own != namespace {
        require(frame, Access::OtherNamespaces)?;
    }
    if frame.permissions.excludes(namespace) {
        let why = "the rule looks into a namespace that the admin has excluded";
        return Err(frame.halt(Stop::Skipped(why.to_owned())));
    }
    Ok(namespace)
}

/// Whether a query over all namespaces may give `object`.
pub(super) fn is_visible(frame: &Frame<'_>, object: &Object) -> bool {
    frame.permissions.excluded.is_empty() || !frame.permissions.excludes(object.namespace())
}

pub(super) fn require<'a>(frame: &Frame<'a>, access: Access) -> Result<(), Halt<'a>> {
    frame
        .permissions
        .require(access)
        .map_err(|stop| frame.halt(stop))
}

/// The objects of one kind. It is `None` in a namespace whose name no cluster could have, so
/// that such text never reaches a URL.
pub(super) fn table<'a, 'k>(
    frame: &Frame<'a>,
    resource: &Resource,
    namespace: Option<&str>,
    keys: impl IntoIterator<Item = Term<'k>>,
) -> Result<Option<&'a Table>, Halt<'a>> {
    if resource.is_secret() {
        require(frame, Access::SecretMetadata)?;
    }
    if !namespace.is_none_or(is_dns_name) {
        return Ok(None);
    }
    frame.cx.charge(CANDIDATE_COST)?;
    let table = frame.surroundings.table(resource, namespace, keys);
    table.map(Some).map_err(|stop| frame.halt(stop))
}

/// The object of this name in `namespace`, or else the cluster-scoped one.
pub(super) fn find<'a>(
    frame: &Frame<'a>,
    resource: &Resource,
    namespace: Option<&str>,
    name: &str,
) -> Result<Option<&'a Object>, Halt<'a>> {
    // A cluster-scoped object is in the listing for any namespace, which needs fewer rights.
    let listing = namespace.or_else(|| own_namespace(frame));
    let table = table(frame, resource, listing, [Term::Name(name)])?;
    Ok(table.and_then(|table| table.get(namespace, name)))
}

pub(super) fn is_dns_name(name: &str) -> bool {
    name.len() <= 253
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .bytes()
            .all(|c| c.is_ascii_alphanumeric() || c == b'-' || c == b'.')
}
