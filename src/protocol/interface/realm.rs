//! A realm: one JavaScript global scope. Each document has a realm for the page's own scripts, and
//! an *isolated* realm for Mendwright's scripts, which shares the DOM but has its own globals. Each
//! worker has a realm too.

use std::path::PathBuf;

use serde_json::Value;

use super::error::Reply;

/// The name under which the browser knows the isolated realms.
pub(crate) const ISOLATED_WORLD_NAME: &str = "mendwright";

/// The name of a global function in each isolated realm. Its one argument, a string, comes back as
/// `Event::Signal`.
pub(crate) const SIGNAL_BINDING: &str = "mendwrightSignal";

/// The name of the global function that `Rule::ExposedFunctions` adds to the page's own realms. Its
/// one argument, a string, comes back as `Event::ExposedCall`.
pub(crate) const EXPOSED_BINDING: &str = "__mendwrightCall";

/// A script that throws gives `ProtocolError::Thrown`. Use only `evaluate` in a worker's realm.
pub(crate) trait Realm: Send + Sync {
    /// An id that no other realm has, or ever will have.
    fn id(&self) -> &str;

    /// Evaluates one of Mendwright's own expressions, and awaits its value if that is a promise.
    fn evaluate(&self, expression: &str) -> Reply<Returned>;

    /// Calls the function with the source `function`, and awaits its value if that is a promise.
    /// The function gets `argument`, and then `object` if there is one.
    fn call(&self, function: &str, argument: Value, object: Option<&ObjectId>) -> Reply<Returned>;

    /// Compiles `source` without running it, and gives the syntax error if there is one.
    fn syntax_error(&self, source: &str) -> Reply<Option<String>>;

    /// Evaluates a user's script as if a person had just clicked, so that it may open a popup, for
    /// example. A promise is not awaited.
    fn evaluate_as_user(&self, source: &str) -> Reply<Returned>;

    /// Calls `function` with `this` as if a person had just clicked, awaits its value, and gives
    /// that as JSON. The function gets `element` if there is one, and then `arguments`. The browser
    /// serialises the value, since the page may have replaced `JSON` or added `toJSON`.
    fn call_as_user(
        &self,
        function: &str,
        this: &ObjectId,
        element: Option<&ObjectId>,
        arguments: &[Value],
    ) -> Reply<Value>;

    /// Lets the browser free an object.
    fn release(&self, object: &ObjectId);

    /// Gives a reference to `element` that the other realm of the same document can resolve.
    fn reference_to(&self, element: &ObjectId) -> Reply<NodeReference>;

    fn resolve(&self, node: &NodeReference) -> Reply<ObjectId>;

    /// Gives the id of the frame that `element`, such as an `<iframe>`, holds.
    fn frame_in(&self, element: &ObjectId) -> Reply<Option<String>>;

    /// Puts files of this machine into an `<input type="file">`.
    fn set_files(&self, field: &ObjectId, paths: &[&PathBuf]) -> Reply<()>;

    /// Highlights `element` for a person who is watching, without changing the DOM.
    fn highlight(&self, element: &ObjectId) -> Reply<()>;

    fn hide_highlight(&self);
}

/// A function for [`Realm::call`] that tints and outlines an element, in place of the one that it
/// has marked before. It uses an animation that has already ended, which changes no DOM.
pub(crate) const MARK_ELEMENT: &str = "(_, element) => {
    const look = {
        outline: '2px solid rgb(255 64 129 / 0.9)',
        boxShadow: 'inset 0 0 0 100vmax rgb(255 64 129 / 0.35)',
    };
    globalThis.mendwrightMark?.cancel();
    globalThis.mendwrightMark = element.animate([look, look], { fill: 'forwards' });
}";

/// A function for [`Realm::call`] that undoes [`MARK_ELEMENT`].
pub(crate) const REMOVE_MARK: &str = "() => globalThis.mendwrightMark?.cancel()";

/// The id of an object in one realm. The browser keeps the object until it is released.
#[derive(Clone)]
pub(crate) struct ObjectId(pub(in crate::protocol) String);

/// A reference to an element that is valid in every realm of the element's document.
#[derive(Clone)]
pub(crate) struct NodeReference(pub(in crate::protocol) Value);

/// The value of a script.
pub(crate) enum Returned {
    /// A value that is not an object. As in JSON, `undefined`, NaN and the infinities are null.
    Primitive {
        value: Value,
        is_truthy: bool,
    },
    Element(ObjectId),
    /// Any other object, or a function.
    Object(ObjectId),
}

impl Returned {
    /// Returns a primitive's value, and null for any object.
    pub fn into_value(self) -> Value {
        match self {
            Self::Primitive { value, .. } => value,
            Self::Element(_) | Self::Object(_) => Value::Null,
        }
    }
}

/// Returns the text of a script file that consists of one function, as an expression.
pub(crate) fn function_source(file: &str) -> &str {
    file.trim_end().trim_end_matches(';')
}

/// Returns a script that calls `function`, the source of one JavaScript function, with `argument`.
pub(crate) fn call_with_argument(function: &str, argument: &Value) -> String {
    format!("'use strict';(\n{}\n)({argument});", function_source(function))
}
