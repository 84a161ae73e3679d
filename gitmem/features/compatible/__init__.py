"""Pages as other tools' clients expect to see them."""
