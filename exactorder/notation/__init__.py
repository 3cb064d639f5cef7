"""From text to exact expressions, by a grammar. Text is never evaluated."""
