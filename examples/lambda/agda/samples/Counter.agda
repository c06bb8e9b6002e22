{-# OPTIONS --guardedness #-}

-- Counts from 0 to 15 in binary, on four pins.
module Counter where

open import Foreign

map : {A : Set} {B : Set₁} → (A → B) → List A → List B
map f [] = []
map f (x ∷ xs) = f x ∷ map f xs

sequence : List (Stream ⊤) → Stream ⊤
sequence [] = return tt
sequence (s ∷ rest) = s >> sequence rest

range : Nat → Nat → List Nat
range low zero = []
range low (suc count) = low ∷ range (suc low) count

bit : Nat → Nat → Bool
bit zero n = mod-helper 0 1 n 1 == 1
bit (suc place) n = bit place (div-helper 0 1 n 1)

eachPin : (Nat → Nat → Call ⊤) → Stream ⊤
eachPin f = sequence (map (λ place → perform (f place (2 + place))) (range 0 4))

display : Nat → Stream ⊤
display n = do
  eachPin λ place pin → gpioWrite pin (bit place n)
  perform (sleepMs 10)

main : Program
main = run do
  eachPin λ _ pin → gpioOutput pin true
  sequence (map display (range 0 16))
