//! The types that the Kubernetes libraries add, and the comparisons that some of them share.

use std::cmp::Ordering;
use std::fmt;
use std::net::IpAddr;

use super::formats::Format;
use super::net::Cidr;
use super::versions;
use crate::base::quantity::Quantity;
use crate::language::cel::function::Type::{self, Bool, Int};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Halt, Value};

pub(super) const CIDR: Type = Type::Extension(name::CIDR);
pub(super) const FORMAT: Type = Type::Extension(name::FORMAT);
pub(super) const IP: Type = Type::Extension(name::IP);
pub(super) const QUANTITY: Type = Type::Extension(name::QUANTITY);
pub(super) const SEMVER: Type = Type::Extension(name::SEMVER);
pub(super) const URL: Type = Type::Extension(name::URL);

mod name {
    pub(super) const CIDR: &str = "net.CIDR";
    pub(super) const FORMAT: &str = "kubernetes.NamedFormat";
    pub(super) const IP: &str = "net.IP";
    pub(super) const QUANTITY: &str = "kubernetes.Quantity";
    pub(super) const SEMVER: &str = "kubernetes.Semver";
    pub(super) const URL: &str = "kubernetes.URL";
}

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::receiver("compareTo", COMPARES, |cx, args| Ok(Value::Int(order(cx, args)? as i64))),
    Function::receiver("isGreaterThan", TESTS, |cx, args| Ok(Value::Bool(order(cx, args)?.is_gt()))),
    Function::receiver("isLessThan", TESTS, |cx, args| Ok(Value::Bool(order(cx, args)?.is_lt()))),
];

const COMPARES: &[Signature] = &[
    signature(&[QUANTITY, QUANTITY], Int),
    signature(&[SEMVER, SEMVER], Int),
];
const TESTS: &[Signature] = &[
    signature(&[QUANTITY, QUANTITY], Bool),
    signature(&[SEMVER, SEMVER], Bool),
];

/// A value of one of the libraries' own types.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extension<'a> {
    Cidr(Cidr),
    Format(Format),
    Ip(IpAddr),
    Quantity(Quantity),
    /// Valid text without build metadata, so that equal versions are equal text.
    Semver(&'a str),
    /// Valid text in a normal form, so that equal URLs are equal text.
    Url(&'a str),
}

impl Extension<'_> {
    /// The types that an expression can name.
    pub(crate) const TYPE_NAMES: &'static [&'static str] = &[
        name::CIDR,
        name::FORMAT,
        name::IP,
        name::QUANTITY,
        name::SEMVER,
        name::URL,
    ];

    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Cidr(_) => name::CIDR,
            Self::Format(_) => name::FORMAT,
            Self::Ip(_) => name::IP,
            Self::Quantity(_) => name::QUANTITY,
            Self::Semver(_) => name::SEMVER,
            Self::Url(_) => name::URL,
        }
    }

    /// The bytes of text that it borrows, which `==` may compare.
    pub(crate) fn text_len(&self) -> usize {
        match self {
            Self::Semver(text) | Self::Url(text) => text.len(),
            _ => 0,
        }
    }

    /// The same value, if it borrows nothing, so that a program can keep it as a constant.
    pub(crate) fn detach(&self) -> Option<Extension<'static>> {
        match *self {
            Self::Cidr(cidr) => Some(Extension::Cidr(cidr)),
            Self::Format(format) => Some(Extension::Format(format)),
            Self::Ip(ip) => Some(Extension::Ip(ip)),
            Self::Quantity(quantity) => Some(Extension::Quantity(quantity)),
            Self::Semver(_) | Self::Url(_) => None,
        }
    }
}

impl fmt::Display for Extension<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cidr(cidr) => cidr.fmt(f),
            Self::Format(format) => f.write_str(format.name()),
            Self::Ip(ip) => ip.fmt(f),
            Self::Quantity(quantity) => quantity.fmt(f),
            Self::Semver(text) | Self::Url(text) => f.write_str(text),
        }
    }
}

fn order<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Ordering, Halt<'a>> {
    let [Value::Extension(a), Value::Extension(b)] = *args else {
        return Err(cx.no_overload());
    };
    match (a, b) {
        (Extension::Quantity(a), Extension::Quantity(b)) => cx.charge(4).map(|()| a.cmp(b)),
        (Extension::Semver(a), Extension::Semver(b)) => {
            Ok(versions::parse(cx, a)?.cmp(&versions::parse(cx, b)?))
        }
        _ => Err(cx.no_overload()),
    }
}
