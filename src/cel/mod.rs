//! The CEL compiler, checker and evaluator.
