"""From cases to models: fitting, cross-validation, scores and storage."""
