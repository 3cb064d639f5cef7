"""The orderings of Mira and Leisen, each reduced to a question for the algebra."""
