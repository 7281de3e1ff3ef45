"""Is this price fair?"""
