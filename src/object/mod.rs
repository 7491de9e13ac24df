//! The compact objects that rules run on.
