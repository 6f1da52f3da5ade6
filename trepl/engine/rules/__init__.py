"""What makes arguments valid, and which dtype and shape they give."""
