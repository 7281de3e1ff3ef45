"""What prices and ratings share: terms, their sparse design, and prediction."""
