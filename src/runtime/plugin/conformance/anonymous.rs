//! Checks that a client with no certificate gets nowhere.

use tonic::Code;

use super::{connect, fresh_key};
use crate::Error;
use crate::runtime::plugin::client::{Cause, Client, Rpc};
use crate::runtime::plugin::description::Description;
use crate::runtime::plugin::endpoint::Endpoint;
use crate::runtime::plugin::wire;

/// Tries every declared method, since a server that checks after the handshake can miss one. Each
/// request is a dry run or is empty, so it changes nothing if it is let in.
pub(super) async fn is_refused(
    anonymous: &Endpoint,
    certified: &Client,
    description: &Description,
) -> Result<(), Error> {
    let client = &connect(anonymous)?;
    turns_away(client, wire::DescribeRequest {}).await?;
    turns_away(client, wire::ProbeRequest {}).await?;
    if !description.hooks().is_empty() {
        let request = wire::CallRequest {
            dry_run: true,
            ..Default::default()
        };
        turns_away(client, request).await?;
    }
    if !description.operations().is_empty() {
        turns_away(client, wire::StartRequest::default()).await?;
        turns_away(client, wire::GetRequest { key: fresh_key() }).await?;
        turns_away(client, wire::CancelRequest { key: fresh_key() }).await?;
    }
    if description.diagnoses() {
        turns_away(client, wire::DiagnoseRequest::default()).await?;
    }
    if description.notifications() {
        let request = wire::NotifyRequest {
            dry_run: true,
            ..Default::default()
        };
        turns_away(client, request).await?;
    }
    // A server that has died also hangs up on everyone.
    let alive = certified.describe().await.map(drop);
    alive.map_err(|error| error.context("it no longer answers a client that has one"))
}

async fn turns_away<R: Rpc>(client: &Client, request: R) -> Result<(), Error> {
    let got = match client.call(request).await {
        Ok(_) => "an answer".to_owned(),
        Err(failure) => match failure.cause {
            Cause::Connection | Cause::Status(Code::Unauthenticated | Code::PermissionDenied) => {
                return Ok(());
            }
            Cause::Status(_) | Cause::Limit => failure.error.message().to_owned(),
        },
    };
    let message = format!("{} was not refused, and gave {got}", R::PATH);
    Err(Error::untrusted(message))
}
