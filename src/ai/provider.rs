//! Defines [`Provider`], the trait through which Mendwright reaches a vision model, with the
//! question that a provider is given and the reply that it returns.

use std::pin::Pin;

/// Why a provider could not get a reply. The message is shown as a note beside the error of the
/// action or assertion that the model was asked about.
pub type ProviderError = Box<dyn std::error::Error + Send + Sync>;

/// A way to reach a vision model. Pass your provider to
/// [`Page::set_ai_provider`](crate::Page::set_ai_provider).
///
/// Mendwright enforces `ai.timeout` and the limits on the number of calls, and checks every reply.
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
    /// Sends one question to the model, and returns its reply.
    fn ask(&self, question: &Question)
    -> impl Future<Output = Result<Reply, ProviderError>> + Send;
}

/// A question about a page. Secrets, and elements marked as private (as with `ai.mask`), have been
/// removed from its texts and its screenshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The system prompt.
    pub instructions: String,
    /// The text to send to the model as the message with the role `user`.
    pub text: String,
    /// A PNG of the viewport. Send it without resizing, since the coordinates in the texts may
    /// refer to its size.
    pub screenshot: Vec<u8>,
    /// The JSON Schema that the reply must follow, as JSON text.
    pub schema: String,
}

/// A model's whole reply.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The reply's JSON text, or the reason why the model stopped without one. Such a stop is still
    /// a reply, since its tokens must be counted.
    pub(super) json: Result<String, String>,
    /// The numbers of input and output tokens.
    pub(super) tokens: (u64, u64),
    /// The name of the model that answered, if the server reports it.
    pub(super) model: Option<String>,
}

impl Reply {
    /// Creates a reply from JSON text, which may be inside a Markdown code fence.
    pub fn new(json: impl Into<String>) -> Self {
        Self { json: Ok(json.into()), tokens: (0, 0), model: None }
    }

    /// Sets how many tokens the call used, for the test's reports and statistics.
    #[must_use]
    pub fn tokens(self, input: u64, output: u64) -> Self {
        Self { tokens: (input, output), ..self }
    }
}

pub(super) type ReplyFuture<'a> =
    Pin<Box<dyn Future<Output = Result<Reply, ProviderError>> + Send + 'a>>;

/// [`Provider`] with a boxed future, so that a provider can be stored as a trait object.
pub(super) trait AnyProvider: Send + Sync {
    fn ask_boxed<'a>(&'a self, question: &'a Question) -> ReplyFuture<'a>;
}

impl<P: Provider> AnyProvider for P {
    fn ask_boxed<'a>(&'a self, question: &'a Question) -> ReplyFuture<'a> {
        Box::pin(self.ask(question))
    }
}
