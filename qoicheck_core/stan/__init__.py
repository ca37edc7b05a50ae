"""Stan programs, their data, and the engines that fit them."""
