//! Tests of input: clicks, typing, gestures, files, and the options that a step takes.

mod clicks_and_typing;
mod gestures_and_options;
mod step_options;
mod timing_trials_and_touch;
mod uploads_and_downloads;
