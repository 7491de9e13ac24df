//! IP addresses and CIDR ranges.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::extension::{CIDR, Extension, IP};
use super::from;
use crate::language::cel::function::Type::{Bool, Int, String};
use crate::language::cel::function::{Function, Signature, signature};
use crate::language::cel::{Context, Evaluation, Halt, Value};

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Function] = &[
    Function::global("ip", from!(String => IP), |cx, args| cx.extension(Extension::Ip(read_ip(cx, args)?))),
    Function::global("isIP", from!(String => Bool), |cx, args| Ok(Value::Bool(parse_ip(cx.text_to_parse(args, 1)?).is_some()))),
    Function::global("ip.isCanonical", from!(String => Bool), is_canonical),
    Function::receiver("family", from!(IP => Int), |cx, args| Ok(Value::Int(if ip(cx, args)?.is_ipv4() { 4 } else { 6 }))),
    Function::receiver("isUnspecified", TESTS, |cx, args| Ok(Value::Bool(ip(cx, args)?.is_unspecified()))),
    Function::receiver("isLoopback", TESTS, |cx, args| Ok(Value::Bool(ip(cx, args)?.is_loopback()))),
    Function::receiver("isLinkLocalMulticast", TESTS, |cx, args| ip(cx, args).map(is_link_local_multicast).map(Value::Bool)),
    Function::receiver("isLinkLocalUnicast", TESTS, |cx, args| ip(cx, args).map(is_link_local_unicast).map(Value::Bool)),
    Function::receiver("isGlobalUnicast", TESTS, |cx, args| ip(cx, args).map(is_global_unicast).map(Value::Bool)),
    Function::global("cidr", from!(String => CIDR), |cx, args| cx.extension(Extension::Cidr(read_cidr(cx, args)?))),
    Function::global("isCIDR", from!(String => Bool), |cx, args| Ok(Value::Bool(Cidr::parse(cx.text_to_parse(args, 1)?).is_some()))),
    Function::receiver("containsIP", &[signature(&[CIDR, IP], Bool), signature(&[CIDR, String], Bool)], contains_ip),
    Function::receiver("containsCIDR", &[signature(&[CIDR, CIDR], Bool), signature(&[CIDR, String], Bool)], contains_cidr),
    Function::receiver("ip", from!(CIDR => IP), |cx, args| cx.extension(Extension::Ip(cidr(cx, args)?.address))),
    Function::receiver("masked", from!(CIDR => CIDR), |cx, args| cx.extension(Extension::Cidr(cidr(cx, args)?.masked()))),
    Function::receiver("prefixLength", from!(CIDR => Int), |cx, args| Ok(Value::Int(cidr(cx, args)?.length.into()))),
];

const TESTS: &[Signature] = from!(IP => Bool);

/// An address and a prefix length. The address keeps its bits past the prefix.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cidr {
    address: IpAddr,
    length: u32,
}

impl Cidr {
    fn parse(text: &str) -> Option<Self> {
        let (address, digits) = text.rsplit_once('/')?;
        let (address, length) = (parse_ip(address)?, digits.parse().ok()?);
        let is_plain = digits == "0" || !digits.starts_with(['0', '+']);
        let bits = if address.is_ipv4() { 32 } else { 128 };
        (is_plain && length <= bits).then_some(Self { address, length })
    }

    fn masked(self) -> Self {
        let address = match self.address {
            IpAddr::V4(v4) => IpAddr::V4(v4 & !Ipv4Addr::from(u32::MAX.unbounded_shr(self.length))),
            IpAddr::V6(v6) => {
                IpAddr::V6(v6 & !Ipv6Addr::from(u128::MAX.unbounded_shr(self.length)))
            }
        };
        Self { address, ..self }
    }

    fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address, self.length)
    }
}

/// Kubernetes refuses an IPv4 address written as IPv6, which programs read in different ways.
fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse()
        .ok()
        .filter(|ip: &IpAddr| ip.to_canonical() == *ip)
}

fn is_canonical<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let canonical = cx.format(format_args!("{}", read_ip(cx, args)?))?;
    Ok(Value::Bool(cx.text_to_parse(args, 2)? == canonical))
}

fn is_link_local_multicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(v4) => matches!(v4.octets(), [224, 0, 0, _]),
        IpAddr::V6(v6) => v6.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(v4) => v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_unicast_link_local(),
    }
}

/// As in Go, private addresses count.
fn is_global_unicast(ip: IpAddr) -> bool {
    let is_special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast();
    !is_special && !is_link_local_unicast(ip) && ip != Ipv4Addr::BROADCAST
}

fn contains_ip<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let address = match *args {
        [_, Value::Extension(&Extension::Ip(address))] => address,
        _ => read_ip(cx, args.get(1..).unwrap_or_default())?,
    };
    Ok(Value::Bool(cidr(cx, args)?.contains(address)))
}

fn contains_cidr<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Evaluation<'a> {
    let inner = match *args {
        [_, Value::Extension(&Extension::Cidr(inner))] => inner,
        _ => read_cidr(cx, args.get(1..).unwrap_or_default())?,
    };
    let outer = cidr(cx, args)?;
    Ok(Value::Bool(
        outer.length <= inner.length && outer.contains(inner.address),
    ))
}

fn read_ip<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<IpAddr, Halt<'a>> {
    let text = cx.text_to_parse(args, 1)?;
    parse_ip(text).ok_or_else(|| cx.invalid(text, "an IP address"))
}

fn read_cidr<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Cidr, Halt<'a>> {
    let text = cx.text_to_parse(args, 1)?;
    Cidr::parse(text).ok_or_else(|| cx.invalid(text, "a range such as 10.0.0.0/8"))
}

/// The receiver, as an address.
fn ip<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<IpAddr, Halt<'a>> {
    match args {
        [Value::Extension(Extension::Ip(ip)), ..] => Ok(*ip),
        _ => Err(cx.no_overload()),
    }
}

/// The receiver, as a range.
fn cidr<'a>(cx: &Context<'a>, args: &[Value<'a>]) -> Result<Cidr, Halt<'a>> {
    match args {
        [Value::Extension(Extension::Cidr(cidr)), ..] => Ok(*cidr),
        _ => Err(cx.no_overload()),
    }
}
