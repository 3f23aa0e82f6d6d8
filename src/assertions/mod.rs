//! What each assertion needs to see, and how a mismatch reads.
