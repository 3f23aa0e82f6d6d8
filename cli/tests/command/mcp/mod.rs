//! Drives `cargo mendwright mcp` with the client of the `rmcp` crate, as a coding agent would.

mod agent;
mod browsing;
mod lifetime;
mod lone_cards;
mod writing;
