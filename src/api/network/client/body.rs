//! The body of a test's own request, and how it is encoded.

use url::form_urlencoded;

use crate::driver::Upload;
use crate::naming::{media_type, unique_id};

pub(super) enum Body {
    Bytes {
        content_type: &'static str,
        bytes: Vec<u8>,
    },
    Form(Vec<(String, String)>),
    /// The parts of a multipart form, each with the name of its field.
    Multipart(Vec<(String, FormPart)>),
}

pub(super) enum FormPart {
    Text(String),
    File(Upload),
}

impl Body {
    /// Adds more fields to a form of the same kind. Fails for any other pair of bodies, since one
    /// of them would be lost.
    pub fn merge(&mut self, more: Self) -> Result<(), String> {
        match (self, more) {
            (Self::Form(fields), Self::Form(more)) => fields.extend(more),
            (Self::Multipart(parts), Self::Multipart(more)) => parts.extend(more),
            _ => return Err("the request has been given two bodies".to_owned()),
        }
        Ok(())
    }

    /// Returns the content type and the bytes. Fails if a file cannot be read.
    pub fn encode(self) -> Result<(String, Vec<u8>), String> {
        Ok(match self {
            Self::Bytes { content_type, bytes } => (content_type.to_owned(), bytes),
            Self::Form(fields) => {
                let text =
                    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
                ("application/x-www-form-urlencoded".to_owned(), text.into())
            }
            Self::Multipart(parts) => {
                let boundary = format!("mendwright-{}{}", unique_id(), unique_id());
                let mut bytes = Vec::new();
                for (field, part) in parts {
                    let (more_headers, content) = part.encode()?;
                    let disposition =
                        format!("Content-Disposition: form-data; name={}", quoted(&field));
                    bytes.extend_from_slice(
                        format!("--{boundary}\r\n{disposition}{more_headers}\r\n\r\n").as_bytes(),
                    );
                    bytes.extend_from_slice(&content);
                    bytes.extend_from_slice(b"\r\n");
                }
                bytes.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
                (format!("multipart/form-data; boundary={boundary}"), bytes)
            }
        })
    }
}

impl FormPart {
    /// Returns what follows the field's name in the part's headers, and the part's content.
    fn encode(self) -> Result<(String, Vec<u8>), String> {
        let (name, mime_type, content) = match self {
            Self::Text(text) => return Ok((String::new(), text.into())),
            Self::File(Upload::Bytes { name, mime_type, bytes }) => (name, mime_type, bytes),
            Self::File(Upload::Path(path)) => (
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                media_type(&path).to_owned(),
                std::fs::read(&path)
                    .map_err(|error| format!("{} cannot be read: {error}", path.display()))?,
            ),
        };
        crate::config::check_header("Content-Type", &mime_type)?;
        Ok((format!("; filename={}\r\nContent-Type: {mime_type}", quoted(&name)), content))
    }
}

/// Puts a name in quotes, and escapes it as browsers do.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A"))
}
