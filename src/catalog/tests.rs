//! The engine, from documents to reports.
