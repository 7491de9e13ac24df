//! Answers one host's challenges for one repository.

use docker_credential::DockerCredential::{IdentityToken, UsernamePassword};
use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;
use tokio::sync::Mutex;

use super::Endpoint;
use super::challenge::Challenge;
use super::login::Login;
use super::reply::{Reply, authority};
use super::transport::{Proof, Request, Transport};
use crate::Error;
use crate::supply::source::reference::DOCKER_HUB;

const MAX_TOKEN_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Pull,
    Push,
}

pub(super) struct Authorizer {
    pub(super) host: String,
    pub(super) repository: String,
    pub(super) endpoint: Endpoint,
    access: Access,
    /// Held while logging in, so that parallel requests share one token.
    current: Mutex<Authorization>,
}

/// What the host last accepted.
#[derive(Clone)]
pub(super) struct Authorization {
    pub(super) proof: Option<Proof>,
    /// What to say of the login if it is refused.
    pub(super) story: String,
}

impl Authorizer {
    pub(super) fn new(host: &str, repository: &str, endpoint: Endpoint, access: Access) -> Self {
        Self {
            host: host.to_owned(),
            repository: repository.to_owned(),
            endpoint,
            access,
            current: Mutex::new(Authorization {
                proof: None,
                story: "it asked for no login".to_owned(),
            }),
        }
    }

    pub(super) async fn current(&self) -> Authorization {
        self.current.lock().await.clone()
    }

    /// Sends a request to `url`, which is on this host, and again after logging in if it asks.
    pub(super) async fn send(
        &self,
        transport: &Transport,
        request: &Request<'_>,
        url: &Url,
    ) -> Result<Reply, Error> {
        let mut sent = self.current().await;
        let mut reply = transport.send(request, url, sent.proof.as_ref()).await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            let mut current = self.current.lock().await;
            if current.proof == sent.proof {
                (reply, *current) = self.log_in(transport, request, &reply).await?;
                return Ok(reply);
            }
            // Another request has logged in meanwhile.
            sent = current.clone();
            drop(current);
            reply = transport.send(request, url, sent.proof.as_ref()).await?;
        }
        if reply.is_denial() {
            return Err(reply.denial(&sent.story));
        }
        Ok(reply)
    }

    /// Repeats the request with each login in turn, as the kubelet does, until one is accepted.
    async fn log_in(
        &self,
        transport: &Transport,
        request: &Request<'_>,
        refusal: &Reply,
    ) -> Result<(Reply, Authorization), Error> {
        let Some(challenge) = refusal.challenge() else {
            return Err(refusal.denial("it offers neither a basic nor a bearer login"));
        };
        let realm = match &challenge {
            Challenge::Basic => None,
            Challenge::Bearer { realm, .. } => Some(refusal.resolve(Some(realm))?),
        };
        let mut denials = Vec::new();
        for login in self.logins(transport, &refusal.url, realm.as_ref()).await? {
            let mut proof = password(&login);
            if let (Challenge::Bearer { service, .. }, Some(realm)) = (&challenge, &realm) {
                let answer = self.ask_for_token(transport, realm, service.as_deref(), &login);
                let answer = answer.await?;
                if !answer.status.is_success() {
                    denials.push((answer, login.story));
                    continue;
                }
                proof = Some(token_in(&answer)?);
            }
            let reply = transport
                .send(request, &refusal.url, proof.as_ref())
                .await?;
            let story = login.story;
            if !reply.is_denial() {
                return Ok((reply, Authorization { proof, story }));
            }
            denials.push((reply, story));
        }
        let stories = Vec::from_iter(denials.iter().map(|(_, story)| story.as_str()));
        let first = denials.first().map_or(refusal, |(reply, _)| reply);
        Err(first.denial(&stories.join(", and then ")))
    }

    /// The logins that may be sent to `registry`, or to its token service `realm`.
    async fn logins(
        &self,
        transport: &Transport,
        registry: &Url,
        realm: Option<&Url>,
    ) -> Result<Vec<Login>, Error> {
        let secret = self.endpoint.pull_secret.as_deref();
        let logins = Login::find(&self.host, &self.repository, secret, transport.deadline).await?;
        let why_not = match realm {
            _ if logins.iter().all(|login| login.credential.is_none()) => return Ok(logins),
            _ if registry.scheme() == "http" && !self.endpoint.plain_http => format!(
                "the redirect to {} has no TLS, and its entry does not say `plainHttp`",
                self.host
            ),
            Some(realm) if !self.may_see_login(registry, realm) => format!(
                "the token service is on another host, {0}, which `tokenHosts` does not list; \
                 if it is the registry's own, add it there or pass --token-host {0}",
                realm.host_str().unwrap_or_default()
            ),
            _ => return Ok(logins),
        };
        Ok(vec![Login::none(&why_not)])
    }

    /// A registry may name any token service, but only these are given its password.
    fn may_see_login(&self, registry: &Url, realm: &Url) -> bool {
        let (registry, host) = (registry.host_str(), realm.host_str());
        let named = &self.endpoint.token_hosts;
        host == registry
            // GitLab, public or private.
            || host == registry.and_then(|registry| registry.strip_prefix("registry."))
            || (self.host == DOCKER_HUB && host == Some("auth.docker.io"))
            || named.iter().any(|named| Some(&**named) == host || *named == authority(realm))
    }

    async fn ask_for_token(
        &self,
        transport: &Transport,
        realm: &Url,
        service: Option<&str>,
        login: &Login,
    ) -> Result<Reply, Error> {
        let actions = match self.access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        let scope = format!("repository:{}:{actions}", self.repository);
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(service.map(|service| ("service", service)));

        let form;
        let mut url = realm.clone();
        let request = if let Some(IdentityToken(token)) = &login.credential {
            form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .extend_pairs([("grant_type", "refresh_token"), ("client_id", "celpack")])
                .append_pair("refresh_token", token)
                .finish();
            Request::new(Method::POST, url)
                .body("application/x-www-form-urlencoded", form.as_bytes())
        } else {
            url.query_pairs_mut().extend_pairs(fields);
            Request::new(Method::GET, url)
        };
        let (request, password) = (request.reading(MAX_TOKEN_BYTES), password(login));
        let send = async |url: &Url| {
            let password = password.as_ref().filter(|_| url.origin() == realm.origin());
            transport.send(&request, url, password).await
        };
        request.follow(send).await
    }
}

fn password(login: &Login) -> Option<Proof> {
    match login.credential.as_ref()? {
        UsernamePassword(name, password) => Some(Proof::Password(name.clone(), password.clone())),
        IdentityToken(_) => None,
    }
}

fn token_in(reply: &Reply) -> Result<Proof, Error> {
    let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let field = |name| answer.get(name)?.as_str().filter(|token| !token.is_empty());
    match field("token").or_else(|| field("access_token")) {
        Some(token) if HeaderValue::from_str(token).is_ok() => Ok(Proof::Token(token.to_owned())),
        _ => Err(Error::retry(format!(
            "{} gave no usable token",
            authority(&reply.url)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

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
            let authorizer = Authorizer::new(registry, "pack", Endpoint::default(), Access::Pull);
            let [registry, realm] = [registry, realm].map(|host| url(&format!("https://{host}/")));
            assert_eq!(
                authorizer.may_see_login(&registry, &realm),
                expected,
                "{realm}"
            );
        }
    }

    #[tokio::test]
    async fn a_redirect_cannot_get_a_login_sent_in_the_clear() {
        let secret = tempfile::NamedTempFile::new().unwrap();
        fs::write(&secret, r#"{"auths": {"a.example": {"auth": "YTpi"}}}"#).unwrap();
        let endpoint = Endpoint {
            pull_secret: Some(secret.path().into()),
            ..Endpoint::default()
        };
        let transport = Transport::new(&endpoint).unwrap();
        let authorizer = Authorizer::new("a.example", "pack", endpoint, Access::Pull);
        for (registry, expected) in [("https://a.example", true), ("http://a.example", false)] {
            let logins = authorizer.logins(&transport, &url(registry), None).await;
            assert_eq!(logins.unwrap()[0].credential.is_some(), expected);
        }
    }
}
