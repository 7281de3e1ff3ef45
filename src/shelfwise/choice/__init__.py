"""How do households choose among products?"""
