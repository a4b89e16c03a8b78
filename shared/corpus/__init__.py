"""The stored documents, and the state that keeps them safe."""
