"""Does plausibility reach syntax-specialised attention heads? (McGee & Blank 2024)"""
