{-# OPTIONS --guardedness #-}

-- Claessen's concurrency monad: threads take turns, one call at a time.
module Threads where

open import Foreign hiding (return; _>>=_; _>>_)

data Action : Set₁ where
  atom : {A : Set} → Call A → (A → Action) → Action
  both : Action → Action → Action
  stop : Action

Concurrent : Set → Set₁
Concurrent A = (A → Action) → Action

return : {A : Set} → A → Concurrent A
return x k = k x

_>>_ : {A B : Set} → Concurrent A → Concurrent B → Concurrent B
(m >> next) k = m λ _ → next k

fork : Concurrent ⊤ → Concurrent ⊤
fork m k = both (m λ _ → stop) (k tt)

_++_ : List Action → List Action → List Action
[] ++ ys = ys
(x ∷ xs) ++ ys = x ∷ (xs ++ ys)

-- Every action is finite, but Agda cannot see that their queue gets smaller.
{-# TERMINATING #-}
schedule : List Action → Step ⊤
schedule [] = done tt
schedule (atom c k ∷ others) = call c λ x → record { step = schedule (others ++ (k x ∷ [])) }
schedule (both left right ∷ others) = schedule (others ++ (left ∷ right ∷ []))
schedule (stop ∷ others) = schedule others

say : String → Nat → Concurrent ⊤
say word zero = return tt
say word (suc n) = do
  atom (putLine word)
  say word n

main : Program
main = run record { step = schedule ((fork (say "cat" 3) >> say "fish" 5) (λ _ → stop) ∷ []) }
