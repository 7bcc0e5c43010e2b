"""Tables as text, pictures and animations."""
