//! Detections and diagnoses.
