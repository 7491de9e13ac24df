//! The patch steps of an `Action` document.
