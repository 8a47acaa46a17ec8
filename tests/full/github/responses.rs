//! The forms of the stand-in's responses.

use serde_json::{Value, json};

/// How many entries a page of a list has.
pub const PAGE: usize = 2;

/// The status, the further headers and the body of a response.
pub type Response = (u16, String, String);

/// GitHub's refusal of a query for an unknown repository, or for the field that `gh pr edit` asked
/// for before 2.82.1.
pub fn graphql_error(request: &Value) -> Option<Value> {
    let owner = request["variables"]["owner"].as_str().filter(|it| !["ann", "me"].contains(it));
    let message = if request["query"].as_str()?.contains("projectCards") {
        "Projects (classic) is being deprecated in favor of the new Projects experience.".into()
    } else {
        format!("Could not resolve to a Repository with the name '{}/shop'.", owner?)
    };
    Some(
        json!({"data": {"repository": null}, "errors": [{"type": "NOT_FOUND", "message": message}]}),
    )
}

/// The page of a list that the query asks for, under `key` if there is one.
pub fn page(url: &str, query: &str, all: &[Value], key: Option<&str>) -> Response {
    let number =
        query.split('&').find_map(|it| it.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
    let items: Vec<_> = all.iter().skip((number - 1) * PAGE).take(PAGE).collect();
    let (status, mut headers, text) = ok(&key.map_or(json!(items), |key| json!({key: items})));
    if all.len() > number * PAGE {
        headers += &format!("Link: <{url}?page={}>; rel=\"next\"\r\n", number + 1);
    }
    (status, headers, text)
}

pub fn ok(value: &Value) -> Response {
    (200, "Content-Type: application/json\r\n".into(), value.to_string())
}

pub fn error(status: u16) -> Response {
    let (_, headers, text) = ok(&json!({"message": "Refused"}));
    (status, headers, text)
}
