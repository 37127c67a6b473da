"""The API over HTTP, in the Connect protocol, with its OpenAPI description and the explorer."""
