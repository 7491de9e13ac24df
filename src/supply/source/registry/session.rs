//! One pull from or push to one repository, and the login that it needs.

use std::fmt::Display;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use docker_credential::DockerCredential::{IdentityToken, UsernamePassword};
use reqwest::header::{HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;
use tokio::sync::Mutex;

use super::Endpoint;
use super::challenge::Challenge;
use super::login::Login;
use super::transport::{Reply, Request, Transport, authority};
use crate::Error;
use crate::base::https::sensitive;
use crate::supply::source::Reference;
use crate::supply::source::reference::DOCKER_HUB;

const MAX_TOKEN_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Pull,
    Push,
}

pub(crate) struct Session {
    transport: Transport,
    endpoint: Endpoint,
    reference: Reference,
    access: Access,
    base: Url,
    /// Held while logging in, so that parallel requests share one token.
    authorization: Mutex<Authorization>,
}

struct Authorization {
    header: Option<HeaderValue>,
    /// What to say of the login if it is refused.
    story: String,
}

impl Session {
    /// Starts the clock on the endpoint's timeout.
    pub(crate) fn new(
        reference: &Reference,
        endpoint: Endpoint,
        access: Access,
    ) -> Result<Self, Error> {
        let scheme = if endpoint.plain_http { "http" } else { "https" };
        let host = match reference.host.as_str() {
            DOCKER_HUB => "registry-1.docker.io",
            host => host,
        };
        let base = Url::parse(&format!("{scheme}://{host}"))
            .map_err(|error| Error::invalid(format!("`{host}` is not a host: {error}")))?;
        Ok(Self {
            transport: Transport::new(&endpoint)?,
            endpoint,
            reference: reference.clone(),
            access,
            base,
            authorization: Mutex::new(Authorization {
                header: None,
                story: "it asked for no login".to_owned(),
            }),
        })
    }

    pub(super) fn repository(&self) -> String {
        format!("{}/{}", self.reference.host, self.reference.repository)
    }

    pub(super) fn url(&self, collection: &str, item: impl Display) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "/v2/{}/{collection}/{item}",
            self.reference.repository
        ));
        url
    }

    /// Sends a request, and once more after logging in if the registry asks.
    pub(super) async fn call(&self, request: Request<'_>) -> Result<Reply, Error> {
        let is_registry = |url: &Url| url.origin() == self.base.origin();
        if !is_registry(&request.url) {
            return self.transport.send(&request, None).await;
        }
        let sent = self.authorization.lock().await.header.clone();
        let mut reply = self.transport.send(&request, sent.as_ref()).await?;
        // A host that we were redirected to does not get to ask for the login.
        if reply.status == StatusCode::UNAUTHORIZED && is_registry(&reply.url) {
            let mut current = self.authorization.lock().await;
            if current.header == sent {
                *current = self.log_in(&reply).await?;
            }
            let header = current.header.clone();
            drop(current);
            if header != sent {
                reply = self.transport.send(&request, header.as_ref()).await?;
            }
        }
        if matches!(reply.status.as_u16(), 401 | 403) && is_registry(&reply.url) {
            let story = self.authorization.lock().await.story.clone();
            return Err(refused(&reply, story));
        }
        Ok(reply)
    }

    async fn log_in(&self, refusal: &Reply) -> Result<Authorization, Error> {
        let headers = refusal.headers.get_all(WWW_AUTHENTICATE).iter();
        let challenges = headers.filter_map(|header| Challenge::parse(header.to_str().ok()?));
        let Some(challenge) = challenges.max() else {
            let story = "it offers neither a basic nor a bearer login".to_owned();
            return Ok(Authorization {
                header: None,
                story,
            });
        };
        let secret = self.endpoint.pull_secret.as_deref();
        let mut login = Login::find(&self.reference.host, secret, self.transport.deadline).await?;

        let header = match challenge {
            Challenge::Basic => basic(&login),
            Challenge::Bearer { realm, service } => {
                let realm = refusal.resolve(Some(&realm))?;
                if login.credential.is_some() && !self.may_see_login(&realm) {
                    login = Login::none(&format!(
                        "the token service is on another host, {}, which `tokenHosts` does not list",
                        realm.host_str().unwrap_or_default()
                    ));
                }
                Some(self.token(realm, service.as_deref(), &login).await?)
            }
        };
        let story = login.story;
        Ok(Authorization { header, story })
    }

    /// A registry may name any token service, but only these are given its password.
    fn may_see_login(&self, realm: &Url) -> bool {
        let (registry, host) = (self.base.host_str(), realm.host_str());
        let named = &self.endpoint.token_hosts;
        host == registry
            // GitLab, public or private.
            || host == registry.and_then(|registry| registry.strip_prefix("registry."))
            || (self.reference.host == DOCKER_HUB && host == Some("auth.docker.io"))
            || named.iter().any(|named| Some(&**named) == host || *named == authority(realm))
    }

    async fn token(
        &self,
        mut realm: Url,
        service: Option<&str>,
        login: &Login,
    ) -> Result<HeaderValue, Error> {
        let actions = match self.access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        let scope = format!("repository:{}:{actions}", self.reference.repository);
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(service.map(|service| ("service", service)));

        let form;
        let request = if let Some(IdentityToken(token)) = &login.credential {
            form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .extend_pairs([("grant_type", "refresh_token"), ("client_id", "celpack")])
                .append_pair("refresh_token", token)
                .finish();
            Request::new(Method::POST, realm)
                .body("application/x-www-form-urlencoded", form.as_bytes())
        } else {
            realm.query_pairs_mut().extend_pairs(fields);
            Request::new(Method::GET, realm)
        };
        let (request, password) = (request.reading(MAX_TOKEN_BYTES), basic(login));
        let reply = self.transport.send(&request, password.as_ref()).await?;
        if !reply.status.is_success() {
            return Err(refused(&reply, login.story.clone()));
        }

        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let field = |name| answer.get(name)?.as_str().filter(|token| !token.is_empty());
        let token = field("token").or_else(|| field("access_token"));
        let header = token.and_then(|token| sensitive(format!("Bearer {token}")));
        header
            .ok_or_else(|| Error::retry(format!("{} gave no usable token", authority(&reply.url))))
    }
}

fn basic(login: &Login) -> Option<HeaderValue> {
    let Some(UsernamePassword(name, password)) = &login.credential else {
        return None;
    };
    sensitive(format!(
        "Basic {}",
        STANDARD.encode(format!("{name}:{password}"))
    ))
}

fn refused(reply: &Reply, story: String) -> Error {
    Error::invalid(format!("access is denied: {}", reply.describe()))
        .with_note(story)
        .with_hint(
            "log in with `docker login`, or name a `pullSecret` in the config or --pull-secret",
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registrys_own_token_service_may_see_its_login() {
        for (registry, realm, expected) in [
            ("docker.io", "auth.docker.io", true),
            ("registry.a.example", "a.example", true),
            ("a.example:5000", "a.example:5001", true),
            ("a.example", "auth.docker.io", false),
            ("a.example", "a.example.b.example", false),
            ("a.example", "a.example@b.example", false),
            ("one.a.example", "two.a.example", false),
        ] {
            let reference = format!("{registry}/pack").parse().unwrap();
            let session = Session::new(&reference, Endpoint::default(), Access::Pull).unwrap();
            let url = format!("https://{realm}/token").parse().unwrap();
            assert_eq!(session.may_see_login(&url), expected, "{realm}");
        }
    }
}
