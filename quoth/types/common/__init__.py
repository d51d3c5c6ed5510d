"""What every feature's types are built from: fields, times, pages and wording."""
