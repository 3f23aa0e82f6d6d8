//! What a provider is given, and what it gives back.

use std::pin::Pin;

/// Why a provider has no reply. It is shown as a note beside the step's own error.
pub type ProviderError = Box<dyn std::error::Error + Send + Sync>;

/// A way to reach a vision model. Give one to [`Page::set_ai_provider`](crate::Page::set_ai_provider).
///
/// Mendwright keeps it to `ai.timeout` and the caps on calls, and checks whatever it replies.
///
/// ```
/// use mendwright::ai::{Provider, ProviderError, Question, Reply};
///
/// struct InHouse;
///
/// impl Provider for InHouse {
///     async fn ask(&self, question: &Question) -> Result<Reply, ProviderError> {
///         # async fn call(_: &str, _: &str, _: &[u8], _: &str) -> std::io::Result<String> { Ok(String::new()) }
///         let Question { instructions, text, screenshot, schema, .. } = question;
///         Ok(Reply::new(call(instructions, text, screenshot, schema).await?))
///     }
/// }
/// ```
pub trait Provider: Send + Sync + 'static {
    /// Puts one question to the model.
    fn ask(&self, question: &Question)
    -> impl Future<Output = Result<Reply, ProviderError>> + Send;
}

/// A question about a page, from which all that is private has been taken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The system prompt.
    pub instructions: String,
    /// The user's message.
    pub text: String,
    /// A PNG of the viewport. The coordinates in the texts may refer to its size, so send it as it
    /// is.
    pub screenshot: Vec<u8>,
    /// The JSON Schema that the reply must follow, as JSON text.
    pub schema: String,
}

/// A model's whole reply.
#[derive(Clone, Debug)]
pub struct Reply {
    /// Or why the model stopped short of one, which costs tokens too.
    pub(super) json: Result<String, String>,
    pub(super) tokens: (u64, u64),
    /// The model that has answered, if the server names it.
    pub(super) model: Option<String>,
}

impl Reply {
    /// A reply of JSON text, which may be in a Markdown fence.
    pub fn new(json: impl Into<String>) -> Self {
        Self { json: Ok(json.into()), tokens: (0, 0), model: None }
    }

    /// Says how many tokens the call took, for the record.
    #[must_use]
    pub fn tokens(self, input: u64, output: u64) -> Self {
        Self { tokens: (input, output), ..self }
    }
}

pub(super) type Asking<'a> =
    Pin<Box<dyn Future<Output = Result<Reply, ProviderError>> + Send + 'a>>;

pub(super) trait AnyProvider: Send + Sync {
    fn ask_boxed<'a>(&'a self, question: &'a Question) -> Asking<'a>;
}

impl<P: Provider> AnyProvider for P {
    fn ask_boxed<'a>(&'a self, question: &'a Question) -> Asking<'a> {
        Box::pin(self.ask(question))
    }
}
