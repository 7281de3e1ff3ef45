"""How good is this product really?"""
