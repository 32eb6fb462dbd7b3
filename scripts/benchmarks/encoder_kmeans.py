"""The usual way with a sentence encoder: encode every post, and cluster the vectors.

python scripts/benchmarks/encoder_kmeans.py MODEL POSTS.parquet TOPICS OUTPUT.npy
"""

import sys

import numpy as np
import pyarrow.parquet as pq
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans

if __name__ == "__main__":
    model, posts, topics, output = sys.argv[1:]
    texts = pq.read_table(posts)["text"].to_pylist()
    vectors = SentenceTransformer(model).encode(texts, normalize_embeddings=True)
    np.save(output, KMeans(int(topics), random_state=1).fit_predict(vectors))
