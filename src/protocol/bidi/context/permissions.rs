//! Grants permissions to the pages of a context. Firefox grants a permission only to one origin, so
//! each origin is given the permissions when its first document is requested.

use serde_json::{Value, json};

use crate::protocol::bidi::connection::{all_done, unsupported};
use crate::protocol::bidi::state::BidiContext;
use crate::protocol::interface::{Reply, ready};
use crate::sync::lock;

/// The permissions that Firefox lets us grant.
const GRANTABLE: [&str; 2] = ["geolocation", "notifications"];

/// Firefox always lets a page write to the clipboard when it is clicked.
const ALWAYS_GRANTED: &str = "clipboard-write";

pub(super) fn grant(
    context: &BidiContext,
    names: &[&'static str],
    origin: Option<&str>,
) -> Reply<()> {
    let mut names = names.to_vec();
    names.retain(|name| *name != ALWAYS_GRANTED);
    if let Some(name) = names.iter().find(|name| !GRANTABLE.contains(name)) {
        return ready(Err(unsupported(format!("the permission `{name}`"))));
    }
    let granted = &mut *lock(&context.permissions);
    if let Some(origin) = origin.map(str::to_owned) {
        granted.of_single_origins.extend(names.iter().map(|name| (*name, origin.clone())));
        return all_done(set(context, &names, &[origin], "granted"));
    }
    granted.names.extend(&names);
    all_done(set(context, &names, &granted.origins, "granted"))
}

pub(super) fn clear(context: &BidiContext) -> Reply<()> {
    let granted = &mut *lock(&context.permissions);
    let names = std::mem::take(&mut granted.names);
    let mut replies = set(context, &names, &granted.origins, "denied");
    for (name, origin) in granted.of_single_origins.drain(..) {
        replies.extend(set(context, &[name], &[origin], "denied"));
    }
    all_done(replies)
}

/// Gives the granted permissions to the origin of a document that is about to load from `url`.
pub(in crate::protocol::bidi) fn grant_to_origin_of(context: &BidiContext, url: &str) {
    let Ok(origin) = url::Url::parse(url).map(|url| url.origin()) else { return };
    let granted = &mut *lock(&context.permissions);
    let origin = [origin.ascii_serialization()];
    if origin[0].starts_with("http") && !granted.origins.contains(&origin[0]) {
        drop(set(context, &granted.names, &origin, "granted"));
        granted.origins.extend(origin);
    }
}

fn set(
    context: &BidiContext,
    names: &[&str],
    origins: &[String],
    state: &str,
) -> Vec<Reply<Value>> {
    let mut replies = Vec::new();
    for origin in origins {
        for name in names {
            let params = json!({
                "descriptor": { "name": name },
                "state": state,
                "origin": origin,
                "userContext": context.id,
            });
            replies.push(context.call("permissions.setPermission", params));
        }
    }
    replies
}
