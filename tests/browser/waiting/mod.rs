//! Tests of automatic waiting: which work of the page a step waits for, and for how long.

mod real_time;
mod settling;
mod wasm_hydration;
