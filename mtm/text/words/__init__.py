"""Finding the words of a post, with their normal forms and stems, and which of them are stop words."""
