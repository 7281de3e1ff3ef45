"""Will this promotion pay?"""
